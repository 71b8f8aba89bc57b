import { useState } from "react";

import { api } from "../api/client";
import { Form } from "../ui/Action";
import { Card, Field, Page } from "../ui/layout";

export function Login() {
  const [token, setToken] = useState("");
  return (
    <main className="centred">
      <Page title="lakegraph">
        <Card title="Log in">
          <Form needs="anyone" button="Log in" send={() => api.POST("/api/v1/session", { body: { token } })}>
            <Field label="Token" hint="One of this server's tokens, and not a Databricks token.">
              <input
                type="password"
                value={token}
                onChange={(event) => setToken(event.target.value)}
                autoComplete="current-password"
                required
                autoFocus
              />
            </Field>
          </Form>
        </Card>
      </Page>
    </main>
  );
}
