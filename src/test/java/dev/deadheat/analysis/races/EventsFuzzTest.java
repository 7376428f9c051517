package dev.deadheat.analysis.races;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.runner.protocol.Contexts;
import dev.deadheat.runner.protocol.EventDecoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;

/** A program with a wild pointer can write to the ring. */
class EventsFuzzTest {
  @FuzzTest
  void events(FuzzedDataProvider data) {
    TraceAnalysis analysis =
        new Catalog(_ -> false, new FoundLocks(_ -> Map.of()))
            .analyse(Plan.of(Policy.nonPreemptive(0)));
    EventDecoder decoder =
        new EventDecoder(new Contexts(), site -> new Site("/app", site), analysis);
    ByteBuffer event = ByteBuffer.allocate(Probe.Event.SIZEOF).order(ByteOrder.LITTLE_ENDIAN);
    while (data.remainingBytes() > 0) {
      event.clear().putLong(field(data)).putLong(field(data));
      event.putInt((int) field(data)).putInt((int) field(data)).putInt((int) field(data));
      decoder.decode(event.putInt(data.consumeInt(0, 63) | (int) field(data) << 8), 0);
    }
    assertThat(analysis.finish().candidates())
        .allMatch(pair -> pair.first().thread().number() != pair.second().thread().number());
  }

  /** Mostly small, so that events name each other's threads, contexts and memory. */
  private static long field(FuzzedDataProvider data) {
    int choice = data.consumeInt(0, 255);
    return choice < 250 ? choice % 5 : data.consumeLong();
  }
}
