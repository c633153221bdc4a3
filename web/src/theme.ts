import { useLayoutEffect, useState } from "preact/hooks";
import { recall, remember } from "./storage";

type Theme = "light" | "dark";

const CHANGED = "torchgauge:theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

function systemTheme(): Theme {
  return prefersDark.matches ? "dark" : "light";
}

function currentTheme(): Theme {
  const chosen = root.dataset.theme;
  return chosen === "light" || chosen === "dark" ? chosen : systemTheme();
}

export function restoreTheme(): void {
  root.dataset.theme = recall("localStorage", "theme") ?? "system";
}

/** Choosing the system's own theme goes back to following it. */
export function chooseTheme(theme: Theme): void {
  root.dataset.theme = theme === systemTheme() ? "system" : theme;
  remember("localStorage", "theme", root.dataset.theme);
  dispatchEvent(new Event(CHANGED));
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(currentTheme);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const follow = (): void => setTheme(currentTheme());
    prefersDark.addEventListener("change", follow, listening);
    addEventListener(CHANGED, follow, listening);
    return () => listening.abort();
  }, []);
  return theme;
}
