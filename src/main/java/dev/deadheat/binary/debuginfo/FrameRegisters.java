package dev.deadheat.binary.debuginfo;

import java.util.OptionalLong;

/** What local variables are found by, each as its distance from one place in the frame. */
public record FrameRegisters(OptionalLong cfa, OptionalLong rbp, OptionalLong rsp) {
  OptionalLong of(Entry.Base base) {
    return switch (base) {
      case CFA -> cfa;
      case RBP -> rbp;
      case RSP -> rsp;
      default -> OptionalLong.empty();
    };
  }
}
