package dev.deadheat.model.finding;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One warning in ThreadSanitizer's log.
 *
 * @param logLine where it first appears in the log, from 1
 * @param times how often the log has it
 * @param kind in ThreadSanitizer's words, such as "data race"
 * @param places of each access or acquisition, the innermost frame of the program's own code
 * @param global the variable's name, if it is a global
 * @param unnamedModule the file name of a module whose frames the log gives only as offsets
 */
public record TsanWarning(
    long logLine,
    int times,
    String kind,
    List<Frame> places,
    @Nullable String global,
    @Nullable String unnamedModule) {

  public TsanWarning again() {
    return new TsanWarning(logLine, times + 1, kind, places, global, unnamedModule);
  }
}
