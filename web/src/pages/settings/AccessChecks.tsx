import { api, useApi, useEdit } from "../../api/client";
import { useCan } from "../../api/status";
import { moment } from "../../ui/format";
import { Answer, Failure, Loading, Notice } from "../../ui/states";
import { SourceTable } from "./Coverage";

export function AccessChecks() {
  const checks = useApi(["checks"], () => api.GET("/api/v1/checks"), {
    refetchInterval: ({ state }) => (state.data?.running ? 700 : false),
  });
  const start = useEdit(() => api.POST("/api/v1/checks"));
  const isAdmin = useCan("admin");
  return (
    <Answer of={checks}>
      {({ running, checked_at, user, error, checks = [] }) => (
        <>
          <div className="row">
            <button type="button" disabled={running || !isAdmin} onClick={() => start.mutate(null)}>
              Check access
            </button>
            <span className="muted">
              {user
                ? `Tried as ${user} at ${moment(checked_at)}.`
                : "It tries a sample of each source, and may start the SQL warehouse."}
            </span>
          </div>
          <Failure error={start.error} />
          {running ? (
            <Loading />
          ) : error ? (
            <Notice tone="bad">{error}</Notice>
          ) : (
            checked_at && <SourceTable rows={checks} />
          )}
        </>
      )}
    </Answer>
  );
}
