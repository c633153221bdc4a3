import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Pager } from "../components/Pager";
import { TableFrame } from "../components/Table";
import { countIn, type Params, update } from "../route";
import { classOf, SortHeader } from "./SortHeader";
import { type Heading, sortedAs, sortFromQuery } from "./sort";

const PAGE_SIZE = 100;

export interface SortedColumn<T> extends Heading<T> {
  cell: (item: T) => ComponentChildren;
}

interface Props<T> {
  items: T[];
  /** The first heads its row. */
  columns: SortedColumn<T>[];
  query: URLSearchParams;
  keep: Params;
}

/** Sorts every item, and draws one page of them. */
export function SortedTable<T>({ items, columns, query, keep }: Props<T>): JSX.Element {
  const sort = sortFromQuery(query);
  const offset = countIn(query, "offset");
  const shown = sortedAs(items, columns, sort).slice(offset, offset + PAGE_SIZE);
  const card = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    card.current?.querySelector(".table-frame")?.scrollTo({ top: 0 });
  }, [sort?.key, sort?.direction, offset, items.length]);
  return (
    <div ref={card} class="card results">
      <TableFrame label="Results">
        <thead>
          <tr>
            {columns.map((heading) => (
              <SortHeader
                key={heading.key}
                heading={heading}
                sort={sort}
                onSort={({ key, direction }) => update({ ...keep, sort: key, dir: direction })}
              />
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((item, row) => (
            <tr key={row}>
              {columns.map(({ key, cell, ...heading }, index) =>
                index === 0 ? (
                  <th key={key} scope="row" data-column={key}>
                    {cell(item)}
                  </th>
                ) : (
                  <td key={key} class={classOf(heading)} data-column={key}>
                    {cell(item)}
                  </td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </TableFrame>
      <Pager offset={offset} size={PAGE_SIZE} total={items.length} keep={keep} />
    </div>
  );
}
