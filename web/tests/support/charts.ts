import { pathToFileURL } from "node:url";
import { type Locator, type Page, test } from "@playwright/test";

export const chart = (page: Page, name: string): Locator =>
  page.getByRole("figure", { name, exact: true });
export const legend = (within: Page | Locator): Locator => within.locator(".entry");
export const ticks = (within: Page | Locator, axis: "x" | "y"): Locator =>
  within.locator(`.${axis}-axis g text`);

export async function pointsOf(within: Page | Locator): Promise<string[]> {
  const texts = await within.locator(".curve desc").allTextContents();
  return texts.map((text) => text.replaceAll("\u00a0", " "));
}

/** The heights of a path's corners, read off a linear y axis as a reader would. */
export async function heightsOf(path: Locator): Promise<number[]> {
  return path.evaluate((element: SVGPathElement) => {
    const marks = [...(element.ownerSVGElement?.querySelectorAll(".y-axis g") ?? [])];
    const yOf = (mark?: Element) => Number(mark?.querySelector("line")?.getAttribute("y1"));
    const [zero, last] = [marks[0], marks.at(-1)];
    const perPixel = Number(last?.textContent?.replace(/[^\d.]/g, "")) / (yOf(zero) - yOf(last));
    const ys = element.getAttribute("d")?.match(/(?<=,)[\d.]+/g) ?? [];
    return ys.map((y) => Math.round((yOf(zero) - Number(y)) * perPixel));
  });
}

/** Downloads the chart, and opens the file in a tab of its own. */
export async function openSvg(figure: Locator): Promise<Page> {
  const started = figure.page().waitForEvent("download");
  await figure.getByRole("button", { name: "Download SVG" }).click();
  const download = await started;
  const file = test.info().outputPath(download.suggestedFilename());
  await download.saveAs(file);
  const tab = await figure.page().context().newPage();
  await tab.goto(pathToFileURL(file).href);
  return tab;
}
