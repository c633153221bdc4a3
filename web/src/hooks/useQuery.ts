import { useEffect, useState } from "preact/hooks";

export type Navigate = (changes: Record<string, string>) => void;

/** The URL's query as state, so that any view can be linked to and the back button undoes it. */
export function useQuery(): [URLSearchParams, Navigate] {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    const follow = (): void => setSearch(location.search);
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  const navigate: Navigate = (changes) => {
    const query = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) query.set(name, value);
    history.pushState(null, "", `?${query}`);
    setSearch(location.search);
  };
  return [new URLSearchParams(search), navigate];
}
