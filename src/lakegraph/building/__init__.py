"""From records to a snapshot: load, infer, derive, judge, and the switch to the new one."""
