import { api, useApi } from "../../api/client";
import { Action } from "../../ui/Action";
import { moment } from "../../ui/format";
import { Answer, Failure, Loading } from "../../ui/states";
import { SourceTable } from "./Coverage";

export function AccessChecks() {
  const checks = useApi(["checks"], () => api.GET("/api/v1/checks"), {
    refetchInterval: ({ state }) => (state.data?.running ? 700 : false),
  });
  return (
    <Answer of={checks}>
      {({ running, checked_at, user, error, checks = [] }) => (
        <>
          <div className="row">
            {!running && (
              <Action needs="admin" send={() => api.POST("/api/v1/checks")}>
                Check access
              </Action>
            )}
            <span className="muted">
              {user
                ? `Tried as ${user} at ${moment(checked_at)}.`
                : "It tries a sample of each source, and may start the SQL warehouse."}
            </span>
          </div>
          {running ? (
            <Loading />
          ) : error ? (
            <Failure error={error} />
          ) : (
            checked_at && <SourceTable rows={checks} />
          )}
        </>
      )}
    </Answer>
  );
}
