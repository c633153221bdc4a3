type Direction = "asc" | "desc";
type SortValue = string | number | null;

export interface Sort {
  key: string;
  direction: Direction;
}

export interface Heading<T> {
  key: string;
  label: string;
  note?: string;
  numeric?: boolean;
  /** A phone has it under the model instead, which leaves room for the figures. */
  wideOnly?: boolean;
  /** The order that the first click gives. */
  firstDirection: Direction;
  sortValue: (item: T) => SortValue;
}

// Numeric collation puts "Qwen3-4B" before "Qwen3-14B".
const collator = new Intl.Collator("en", { numeric: true });

export function sortFromQuery(query: URLSearchParams): Sort | null {
  const key = query.get("sort");
  return key ? { key, direction: query.get("dir") === "desc" ? "desc" : "asc" } : null;
}

export function reversed(direction: Direction): Direction {
  return direction === "asc" ? "desc" : "asc";
}

/** Stable, with nulls last in both directions: not measured is neither best nor worst. */
export function sortedBy<T>(items: T[], value: (item: T) => SortValue, direction: Direction): T[] {
  const sign = direction === "asc" ? 1 : -1;
  return [...items].sort((left, right) => {
    const [a, b] = [value(left), value(right)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "number" && typeof b === "number") return sign * (a - b);
    return sign * collator.compare(String(a), String(b));
  });
}

/** The URL may name a column that only another run has; the suite's order then stands. */
export function sortedAs<T>(items: T[], headings: Heading<T>[], sort: Sort | null): T[] {
  const heading = headings.find(({ key }) => key === sort?.key);
  return sort && heading ? sortedBy(items, heading.sortValue, sort.direction) : items;
}
