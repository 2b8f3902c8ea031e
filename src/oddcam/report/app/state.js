// Values that live outside the components, and loading that follows them.

import { createContext } from "./preact.js";
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "./preact-hooks.js";

export function observable(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener({});
    },
    use() {
      const [, redraw] = useState();
      useLayoutEffect(() => {
        listeners.add(redraw);
        return () => listeners.delete(redraw);
      }, []);
      return value;
    },
  };
}

// `site`, `cameras`, `extent`, and a `revision` that changes whenever what is shown may have.
export const Library = createContext();
export const useLibrary = () => useContext(Library);

export function useCamera(id) {
  return useLibrary().cameras.find((camera) => camera.id === id);
}

// For listeners and timers, which outlive the render that made them.
export function useLatest(value) {
  const latest = useRef();
  latest.current = value;
  return latest;
}

// What `load` gives, for a `key` that is not null. A new key drops any answer still on its way, and
// `stale` is then the last key's value. A new `refresh` waits its turn, so a slow answer still arrives.
export function useLoaded(key, load, refresh) {
  const [loaded, setLoaded] = useState({});
  const latest = useLatest(load);
  const run = useMemo(() => ({}), [JSON.stringify(key)]);
  const current = useLatest(run);
  async function reload() {
    run.isDue = true;
    if (run.isBusy) return;
    run.isBusy = true;
    while (run.isDue && current.current === run) {
      run.isDue = false;
      const outcome = await latest.current().then(
        (value) => ({ value, error: null }),
        (error) => ({ error }),
      );
      if (current.current === run) setLoaded((old) => ({ ...(old.run === run && old), ...outcome, run }));
    }
    run.isBusy = false;
  }
  useLayoutEffect(() => void (key !== null && reload()), [run, refresh]);
  return loaded.run === run ? loaded : { stale: loaded.value };
}

// A number that rises every `seconds` while the page is in sight.
export function useTick(seconds) {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const advance = () => document.hidden || setTick((count) => count + 1);
    const timer = seconds && setInterval(advance, seconds * 1000);
    document.addEventListener("visibilitychange", advance);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", advance);
    };
  }, [seconds]);
  return tick;
}

// `actions` by key, in lower case. They work wherever the focus is, unless text is being typed.
export function useKeys(actions) {
  const latest = useLatest(actions);
  useLayoutEffect(() => {
    function onKey(press) {
      const action = latest.current[press.key?.toLowerCase()];
      const isTaken =
        press.target.matches?.("input:not([type=checkbox])") || document.querySelector("dialog[open]");
      if (!action || isTaken || press.ctrlKey || press.metaKey || press.altKey) return;
      press.preventDefault(); // a list that has the focus would jump to that letter
      action();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

export function useWidth(element) {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setWidth(contentRect.width));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return width;
}
