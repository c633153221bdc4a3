import type { JSX } from "preact";
import { Command } from "../components/Command";
import { Layout } from "../components/Layout";
import { LoadFailure } from "../components/LoadFailure";
import { Notice } from "../components/Notice";
import { RunPicker } from "../components/RunPicker";
import { useQuery } from "../hooks/useQuery";
import { useRunList } from "../hooks/useRunList";
import { sortFromQuery } from "../results/sort";
import { RunView } from "./RunView";

function NoRuns(): JSX.Element {
  return (
    <Notice title="No runs yet">
      <p>Record one, then reload this page.</p>
      <Command text="torchgauge run configs/quickstart.yaml" />
      <p>
        If you already have results, give their file to <code>torchgauge serve --db</code>.
      </p>
    </Notice>
  );
}

/** Chooses the run to show: the one in the URL, or else the latest. */
export function RunPage({ onRetry }: { onRetry: () => void }): JSX.Element {
  const [query, navigate] = useQuery();
  const list = useRunList();
  const id = query.get("run") || list.runs?.[0]?.id;

  if (!list.runs && list.error) {
    return (
      <Layout>
        <LoadFailure error={list.error} onRetry={onRetry} />
      </Layout>
    );
  }
  if (id === undefined) {
    return <Layout>{list.runs ? <NoRuns /> : <p class="loading">Loading…</p>}</Layout>;
  }
  return (
    <Layout
      title={id}
      controls={<RunPicker list={list} selected={id} onSelect={(run) => navigate({ run })} />}
    >
      <RunView
        id={id}
        sort={sortFromQuery(query)}
        // Naming the run keeps a shared link on these rows after newer runs arrive.
        onSort={({ key, direction }) => navigate({ run: id, sort: key, dir: direction })}
        onRetry={onRetry}
      />
    </Layout>
  );
}
