import { render } from "preact";
import "uplot/dist/uPlot.min.css";
import { App } from "./App";
import { restoreTheme } from "./theme";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/controls.css";
import "./styles/components.css";
import "./styles/table.css";
import "./styles/charts.css";
import "./styles/line-chart.css";
import "./styles/causes.css";
import "./styles/pages.css";

restoreTheme();
const root = document.getElementById("app");
if (root) {
  // A report holds plain text here, for viewers that run no scripts.
  root.replaceChildren();
  render(<App />, root);
}
