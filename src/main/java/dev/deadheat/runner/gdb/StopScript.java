package dev.deadheat.runner.gdb;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Signals;
import dev.deadheat.runner.protocol.StopRecord;
import java.util.List;

/** The gdb commands that take over a run which waits in the probe. */
final class StopScript {
  /** The probe handles these first, and sends one again if it is the end. */
  private static final String FATAL_SIGNALS = "SIGSEGV SIGBUS SIGFPE SIGILL SIGSYS SIGABRT SIGXCPU";

  private static final String TEXT =
      """
      handle {signals} nostop noprint pass
      skip -rfu ^__tsan_
      define own-frame
        while (unsigned long) $pc >= {low} && (unsigned long) $pc < {high}
          up-silently
        end
        frame
      end
      document own-frame
      Selects the innermost frame that is not Deadheat's.
      end
      define next-step
        with language c -- set var *(long *) {first} = *(long *) {step} + 1
        continue
      end
      document next-step
      Continues to the next step of the story.
      end
      break *{stop}
      commands
        silent
        if *(long *) {step} > 0
          printf "Before step %ld:\\n", *(long *) {step}
        end
        if *(long *) {step} == 0
          echo Before the program's own code:\\n
        end
        if *(long *) {step} < 0
          {everyone}
          echo At the finding:\\n
        end
        with language auto -- own-frame
      end
      catch signal {signals}
      with language c -- condition $bpnum *(long *) {step} < 0
      with language c -- set var *(long *) {session} = {open}
      continue
      """;

  /** Last, because a gdb without Python ends the script here. */
  private static final String HIDING =
      """
      python
      class HideDeadheat:
          name, priority, enabled = "deadheat", 100, True
          def filter(self, frames):
              return (each for each in frames if not {low} <= each.inferior_frame().pc() < {high})
      gdb.frame_filters["deadheat"] = HideDeadheat()
      end
      """;

  private StopScript() {}

  static List<String> of(StopRecord.Addresses at, Symptom symptom, boolean isForUser) {
    String own = symptom.effect() == Effect.CRASH ? Signals.name((int) symptom.detail()) : "";
    boolean isFurther =
        own.startsWith("SIG") && !(FATAL_SIGNALS + " SIGTRAP SIGKILL SIGINT").contains(own);
    boolean isStuck = symptom.effect() == Effect.DEADLOCK || symptom.effect() == Effect.HANG;
    return (isForUser ? TEXT + HIDING : TEXT)
        .replace("{signals}", FATAL_SIGNALS + (isFurther ? " " + own : ""))
        .replace("{everyone}", isStuck ? "thread apply all -ascending -c own-frame" : "")
        .replace("{low}", hex(at.probeLow()))
        .replace("{high}", hex(at.probeHigh()))
        .replace("{stop}", hex(at.stopFunction()))
        .replace("{first}", hex(at.firstStep()))
        .replace("{step}", hex(at.step()))
        .replace("{session}", hex(at.session()))
        .replace("{open}", String.valueOf(Probe.SESSION_OPEN))
        .lines()
        .toList();
  }

  private static String hex(long address) {
    return "0x" + Long.toHexString(address);
  }
}
