import { api, useEdit } from "../api/client";
import { Card, Field, Page } from "../ui/layout";
import { Failure } from "../ui/states";

export function Login() {
  const logIn = useEdit((token: string) => api.POST("/api/v1/session", { body: { token } }));
  return (
    <main className="centred">
      <Page title="lakegraph">
        <Card title="Log in">
          <form className="stack" action={(form) => logIn.mutate(String(form.get("token")))}>
            <Field label="Token" hint="One of this server's tokens, and not a Databricks token.">
              <input name="token" type="password" autoComplete="current-password" required autoFocus />
            </Field>
            <Failure error={logIn.error} />
            <button className="primary">Log in</button>
          </form>
        </Card>
      </Page>
    </main>
  );
}
