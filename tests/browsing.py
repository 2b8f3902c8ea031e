"""Gestures on the app's pages."""

from servers import until


def wait_for(page, expression):
    """Playwright's own needs `eval`, which the pages' security policy forbids."""
    until(lambda: page.evaluate(expression), 15)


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
    wait_for(page, "document.querySelector('.board img')?.naturalWidth")
    drag(page, ".board", start, end)


def draw_area(page, start, end, camera=None):
    page.click("#area")
    if camera:
        page.locator("dialog select").select_option(camera)
    draw(page, start, end)
    button(page, "Use this area").click()
