package dev.deadheat.campaign;

import java.util.concurrent.locks.ReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * How a campaign takes part in the hunt of a suite.
 *
 * @param endsWhenQuiet whether it ends when nothing new turns up, even with budget left
 * @param machine null unless other campaigns go on beside it. The runs of a search share this lock,
 *     and those of a diagnosis have it alone
 */
public record Membership(boolean endsWhenQuiet, @Nullable ReadWriteLock machine) {}
