// On the timeline, a mouse selects a stretch, and its wheel zooms with Ctrl. Fingers pan and pinch.

import { useRef, useState } from "./preact-hooks.js";
import { shifted, zoomed } from "./span.js";

export const CLICK_REACH = 6; // pixels
const LEAST_APART = 0.05; // of the width, for two fingers

const between = (a, b) => [Math.min(a, b), Math.max(a, b)];
const clamped = (value, low, high) => Math.min(high, Math.max(low, value));

function locate({ clientX, clientY, currentTarget }) {
  const { left, top, width } = currentTarget.getBoundingClientRect();
  return { share: clamped((clientX - left) / width, 0, 1), top: clientY - top, width };
}

// Places are shares of the width. `move` is given a function from the old span to the new.
export function useGestures({ move, select, click }) {
  const { current: pointers } = useRef(new Map());
  const [selection, setSelection] = useState(null);
  const [pointed, setPointed] = useState(null);
  const handlers = {
    onPointerDown(event) {
      if (event.button) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      const { share } = locate(event);
      pointers.set(event.pointerId, { first: share, share });
    },
    onPointerMove(event) {
      const [here, pointer] = [locate(event), pointers.get(event.pointerId)];
      const isMouse = event.pointerType === "mouse";
      if (isMouse) setPointed(here);
      if (!pointer) return;
      const other = [...pointers.values()].find((each) => each !== pointer);
      pointer.isDrag ||= Boolean(other) || Math.abs(here.share - pointer.first) * here.width > CLICK_REACH;
      if (!pointer.isDrag) return;
      const [before, after] = [pointer.share, here.share];
      pointer.share = after;
      if (isMouse) return setSelection(between(pointer.first, after));
      if (!other) return move((span) => shifted(span, before - after));
      other.isDrag = true;
      const apart = (share) => Math.max(LEAST_APART, Math.abs(share - other.share));
      move((span) => zoomed(span, apart(before) / apart(after), other.share));
    },
    onPointerUp(event) {
      const pointer = pointers.get(event.pointerId);
      if (pointer && !pointer.isDrag) click(locate(event));
      else if (pointer && event.pointerType === "mouse") select(between(pointer.first, pointer.share));
      handlers.onPointerCancel(event);
    },
    onPointerCancel(event) {
      pointers.delete(event.pointerId);
      setSelection(null);
    },
    onPointerLeave: () => setPointed(null),
    onWheel(event) {
      const { share, width } = locate(event);
      const { deltaX, deltaY } = event;
      const factor = Math.exp(clamped(deltaY / 100, -0.5, 0.5));
      if (event.ctrlKey || event.metaKey) move((span) => zoomed(span, factor, share));
      else if (Math.abs(deltaX) > Math.abs(deltaY)) move((span) => shifted(span, deltaX / width));
      else return;
      event.preventDefault();
    },
  };
  return { selection, pointed, handlers };
}
