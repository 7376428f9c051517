package dev.deadheat.model.run;

/** The rewritten program does not behave as the real one does, so no run of it can be trusted. */
public final class RewritingFault extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public RewritingFault(String evidence) {
    super(
        "the rewritten code is at fault, not the program: "
            + evidence
            + ". Patch fewer modules with --module, or build with deadheat-cc.");
  }
}
