import type { ComponentChildren, JSX } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";
import type { Resource } from "../hooks/useResource";
import { restorePlace } from "../place";
import { REPORT } from "../report";
import { SiteContext } from "../site";
import { Command } from "./Command";
import { LoadFailure } from "./LoadFailure";
import { Notice } from "./Notice";

export interface PageProps {
  query: URLSearchParams;
}

interface Props<T> {
  /** Names the view in the tab and in the browser's history. */
  title: string;
  resource: Resource<T>;
  /** Stays when the data fails to load, since its controls may be the way out. */
  header?: ComponentChildren;
  /** What to try when the server knows no such name. */
  advice?: ComponentChildren;
  children: (data: T) => ComponentChildren;
}

function NoRuns(): JSX.Element {
  return (
    <Notice title="No runs yet">
      <p>Record one, then reload this page.</p>
      <Command text="torchgauge run configs/quickstart.yaml" />
      <p>
        If you already have results, give their file to <code>torchgauge serve --db</code>, or send
        them here with <code>torchgauge push</code>.
      </p>
    </Notice>
  );
}

/** A page's `<main>`, with the states that come before its data or in its place. */
export function Page<T>({ title, resource, header, advice, children }: Props<T>): JSX.Element {
  const site = useContext(SiteContext);
  useLayoutEffect(() => {
    document.title = `${title} · torchgauge`;
  }, [title]);

  const error = resource.error ?? site.error;
  const empty = site.data?.runs === 0;
  const busy = resource.loading || (site.loading && !site.data);
  useLayoutEffect(() => {
    if (!busy) restorePlace();
  });
  const retry = (): void => {
    site.reload();
    resource.reload();
  };
  const content = (): ComponentChildren => {
    if (empty) return <NoRuns />;
    if (error && !busy) return <LoadFailure error={error} advice={advice} onRetry={retry} />;
    if (resource.data === undefined || !site.data) return <p class="loading">Loading…</p>;
    return children(resource.data);
  };
  return (
    <main aria-busy={busy ? "true" : "false"} tabIndex={-1}>
      {REPORT?.filter_note && <p class="message message-warning">{REPORT.filter_note}</p>}
      {!empty && header}
      {content()}
    </main>
  );
}

interface HeadingProps {
  title: ComponentChildren;
  note?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHeading({ title, note, children }: HeadingProps): JSX.Element {
  return (
    <div class="page-heading">
      <div>
        <h1>{title}</h1>
        {note && <p class="muted">{note}</p>}
      </div>
      {children && <div class="controls">{children}</div>}
    </div>
  );
}
