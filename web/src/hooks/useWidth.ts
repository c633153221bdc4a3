import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** In pixels, and 0 until the element is laid out. */
export function useWidth(element: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(element.current?.clientWidth ?? 0);
    const resizing = new ResizeObserver(measure);
    if (element.current) resizing.observe(element.current);
    measure();
    return () => resizing.disconnect();
  }, []);
  return width;
}
