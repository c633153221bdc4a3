import { render } from "preact";
import { App } from "./App";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/run.css";
import "./styles/table.css";
import "./styles/detail.css";

const root = document.getElementById("app");
if (root) render(<App />, root);
