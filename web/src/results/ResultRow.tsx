import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Metric } from "../api/types";
import { ModelMarks } from "./cells";
import type { Column } from "./columns";
import { RowDetail } from "./RowDetail";
import type { Row } from "./rows";

interface Props {
  row: Row;
  columns: Column[];
  metrics: Metric[];
}

export function ResultRow({ row, columns, metrics }: Props): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <tr class={open ? "result open" : "result"}>
        <th scope="row" data-column="model">
          <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
            {row.case.model}
          </button>
          <ModelMarks of={row.case} />
        </th>
        {columns.map(({ key, numeric, cell }) => (
          <td key={key} class={numeric ? "numeric" : undefined} data-column={key}>
            {cell(row)}
          </td>
        ))}
      </tr>
      {open && (
        <tr class="expansion">
          <td colSpan={columns.length + 1}>
            <RowDetail row={row} metrics={metrics} />
          </td>
        </tr>
      )}
    </>
  );
}
