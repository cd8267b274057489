// The dashboard's entry point: the login page, or the views.
import { render } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Waiting } from "./components/page.tsx";
import { session } from "./data/api.ts";
import { draft, EMPTY_DRAFT } from "./data/draft.ts";
import { useObserved } from "./data/observable.ts";
import { useData } from "./data/use-data.ts";
import { Shell } from "./shell.tsx";
import { LoginView } from "./views/login.tsx";

function LoggedIn() {
  const loaded = useData("GET me", {});
  const me = loaded.data;
  useLayoutEffect(() => {
    if (me) session.set("in");
  }, [me]);
  return me ? (
    <Shell me={me} />
  ) : (
    <main>
      <Waiting loaded={loaded} />
    </main>
  );
}

function App() {
  const state = useObserved(session);
  return state === "out" || state === "ended" ? <LoginView hasEnded={state === "ended"} /> : <LoggedIn />;
}

// The next user of this page must not find the last one's command in the form.
session.listen((state) => state !== "in" && draft.set(EMPTY_DRAFT));

render(<App />, document.body);
