"""Gestures on the app's pages."""


def drag(page, selector, start, end):
    """Between two points, in shares of an element. From a point to itself, it is a click."""
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    page.mouse.move(*points[0])
    page.mouse.down()
    page.mouse.move(*points[1])
    page.mouse.up()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def draw(page, start, end):
    page.wait_for_function("document.querySelector('.board img')?.naturalWidth")
    drag(page, ".board", start, end)


def draw_area(page, start, end, camera=None):
    page.click("#area")
    if camera:
        page.locator("dialog select").select_option(camera)
    draw(page, start, end)
    button(page, "Use this area").click()
