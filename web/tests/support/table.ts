import type { Locator, Page } from "@playwright/test";

export function header(page: Page, column: string): Locator {
  return page.locator(`thead [data-column="${column}"]`);
}

export function cells(page: Page, column: string): Locator {
  return page.locator(`tbody [data-column="${column}"]`);
}

/** The buttons that name each row's model and expand the row. */
export function models(page: Page): Locator {
  return cells(page, "model").getByRole("button");
}
