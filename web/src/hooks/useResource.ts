import { useEffect, useState } from "preact/hooks";

/** Both fields are absent while loading. */
export interface Resource<T> {
  data?: T;
  error?: Error;
}

/** Calls `load` whenever its identity changes, and never returns an earlier call's answer. */
export function useResource<T>(load: () => Promise<T>): Resource<T> {
  const [settled, setSettled] = useState<Resource<T> & { load: unknown }>();
  useEffect(() => {
    let wanted = true;
    load().then(
      (data) => wanted && setSettled({ load, data }),
      (error) => wanted && setSettled({ load, error }),
    );
    return () => {
      wanted = false;
    };
  }, [load]);
  return settled?.load === load ? settled : {};
}
