// Shown in place of any view until there is a login, so the address is kept.
import { useEffect, useRef } from "preact/hooks";
import { Brand } from "../components/brand.tsx";
import { Options } from "../components/filters.tsx";
import { Alert, Note } from "../components/page.tsx";
import { asFailure, logIn, RequestFailure } from "../data/api.ts";
import { useAction } from "../data/use-data.ts";

const METHODS = { pam: "System account (pam)", file: "Password file (file)", sharedsecret: "Shared secret" };

function explain(error: unknown): never {
  const { status } = asFailure(error);
  if (status === 401) throw new RequestFailure(status, "That login was refused. Check the name, password and method.");
  if (status === 429) throw new RequestFailure(status, "There have been too many attempts. Wait, then try again.");
  throw error;
}

export function LoginView({ hasEnded }: { hasEnded: boolean }) {
  const { isBusy, error, perform } = useAction();
  const firstField = useRef<HTMLInputElement>(null);
  useEffect(() => {
    document.title = "Log in · saltbox";
    firstField.current?.focus();
  }, []);
  const submit = (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const field = (name: string) => String(form.get(name));
    perform(() =>
      logIn({ username: field("username"), password: field("password"), eauth: field("eauth") }).catch(explain),
    );
  };
  return (
    <main class="login">
      <h1>
        <Brand />
      </h1>
      <form class="card form" onSubmit={submit}>
        {hasEnded && <Note text="Your login has ended. Log in again to carry on." />}
        <label>
          User name
          <input ref={firstField} name="username" autocomplete="username" autocapitalize="none" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" required />
        </label>
        <label>
          Method
          <select name="eauth">
            <Options choices={METHODS} />
          </select>
        </label>
        <Alert text={error} />
        <button type="submit" class="primary" aria-disabled={isBusy}>
          Log in
        </button>
      </form>
      <p class="muted">
        No account? <code>saltbox master --web</code> prints a link that logs you in once.
      </p>
    </main>
  );
}
