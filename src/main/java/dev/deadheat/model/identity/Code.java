package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.ScheduleAnchors;
import java.util.Optional;

/** What is known of the code at a frame. */
public interface Code {
  /** Its source line, with the code before and after it. */
  Optional<Anchor.Line> line(Frame frame);

  /** For a frame that has only an address: its place in words of the machine code. */
  default Optional<Place> unnamed(Frame frame) {
    return Optional.empty();
  }

  /** The lines that a schedule kept. The files themselves may have changed since. */
  static Code keptIn(ScheduleAnchors scheduleAnchors) {
    return frame ->
        scheduleAnchors.anchors().values().stream()
            .flatMap(anchor -> anchor.lines().stream())
            .filter(line -> line.number() == frame.line() && line.file().equals(frame.file()))
            .findFirst();
  }
}
