package dev.deadheat.runner.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Step;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class EventDecoderTest {
  /** A program with a wild pointer can write to the ring. */
  @Property(seed = "1", tries = 300)
  void anyBytesDecodeToStepsOfKnownThreads(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    List<Step> steps = new ArrayList<>();
    EventDecoder decoder =
        new EventDecoder(new Contexts(), site -> new Site("/app", site), steps::add);
    ByteBuffer event = ByteBuffer.allocate(Probe.Event.SIZEOF).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < 200; i++) {
      event.clear();
      for (int field = 0; field < 7; field++) {
        event.putInt(random.nextInt(4) == 0 ? random.nextInt() | 1 << 24 : random.nextInt(8));
      }
      decoder.decode(event.putInt(random.nextInt(42) | random.nextInt(8) << 8), 0);
    }
    assertThat(steps)
        .isNotEmpty()
        .allMatch(step -> step.thread().number() < decoder.threadCount() && step.size() >= 0);
  }
}
