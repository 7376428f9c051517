package dev.deadheat.search.inputs;

import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Recording;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One input to run, and the place for what that run tells.
 *
 * @param parent the kept input that this one was made from; null for a seed
 */
public record Trial(
    Purpose purpose,
    Input input,
    @Nullable Input parent,
    Leads.@Nullable Lead lead,
    Feedback feedback) {
  enum Purpose {
    SEED,
    MUTATION,
    /** To see the comparisons that are made on a kept input. */
    SURVEY,
    /** To see which comparisons change with the input. */
    VARIATION,
    REPLACEMENT
  }

  Trial(Purpose purpose, Input input, @Nullable Input parent, Leads.@Nullable Lead lead) {
    this(purpose, input, parent, lead, new Feedback());
  }

  /** What the run has to record for the sink. */
  public Set<Recording.Extra> extras() {
    return purpose == Purpose.MUTATION
        ? Set.of(Recording.Extra.BRANCHES)
        : Set.of(Recording.Extra.BRANCHES, Recording.Extra.COMPARISONS);
  }

  public FeedbackSink sink() {
    return feedback;
  }
}
