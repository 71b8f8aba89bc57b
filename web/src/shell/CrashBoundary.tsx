import { Component, type ReactNode } from "react";

import { Page } from "../ui/layout";
import { Failure } from "../ui/states";

/** A page that fails leaves the others usable. */
export class CrashBoundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  state = { error: null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page failed" lead="If lakegraph was just upgraded, reloading mends it.">
        <Failure error={this.state.error} />
      </Page>
    );
  }
}
