import type { Metric, Run } from "./api/types";

interface Report {
  run: Run;
  metrics: Metric[];
  /** Empty unless the report leaves cases out. */
  filter_note: string;
}

const embedded = document.getElementById("report")?.textContent;

/** The one run of a file made by `report --format html`. Null on a server. */
export const REPORT: Report | null = embedded ? JSON.parse(embedded) : null;
