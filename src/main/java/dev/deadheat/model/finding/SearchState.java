package dev.deadheat.model.finding;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Input;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a search needs, besides its report and its call pairs, to go on later.
 *
 * @param parts how often it has been started
 * @param inputs those kept, in order
 * @param tried whether each order that was tried could be kept, by its hash
 * @param leads runs that show again the candidates that are still to try
 */
public record SearchState(
    int parts, List<Input> inputs, Map<Long, Boolean> tried, List<Lead> leads) {
  public static final SearchState NONE = new SearchState(0, List.of(), Map.of(), List.of());

  public record Lead(@Nullable Input input, Plan plan) {}
}
