import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Site } from "./api/client";
import type { Resource } from "./hooks/useResource";

/** What every page needs to know of the server. It loads beside the page's own data. */
export const SiteContext = createContext<Resource<Site>>({ loading: true, reload: () => {} });

const NOT_YET: Site = { writable: false, runs: 0, branches: [], machines: [], metrics: [] };

export function useSite(): Site {
  return useContext(SiteContext).data ?? NOT_YET;
}
