// The dashboard's entry point.
import { render } from "preact";

render(<h1>saltbox</h1>, document.body);
