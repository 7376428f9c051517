package dev.deadheat.model;

/** What a search is doing. */
public enum Phase implements Labelled {
  STARTING,
  REWRITING,
  FINDING_LOCKS,
  READING_CODE,
  SEARCHING,
  RUNNING_PLAINLY,
  CONFIRMING,
  SHRINKING,
  REPORTING
}
