package dev.deadheat.runner.ptrace;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.Sanitizers;
import dev.deadheat.binary.x86.Operation;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the instructions for the schedule's sites, in the modules that are loaded. */
final class Traps {
  private record Place(Operation operation, long returnOffset, long endOffset) {}

  private final Modules files;
  private final Map<Site, List<Place>> decoded = new HashMap<>();

  Traps(Modules files) {
    this.files = files;
  }

  /** None while their module is not loaded. */
  List<Trap> of(Site site, SiteMapping siteMapping, AddressSpace space) {
    List<Trap> traps = new ArrayList<>();
    for (Site here : siteMapping.of(site)) {
      Optional<AddressSpace.Module> module = space.named(here.module());
      if (module.isEmpty()) {
        continue;
      }
      long base = module.get().base();
      for (Place place : decoded.computeIfAbsent(here, this::decode)) {
        traps.add(
            new Trap(
                site,
                place.operation(),
                base,
                place.returnOffset() == 0 ? 0 : base + place.returnOffset(),
                place.endOffset() == 0 ? 0 : base + place.endOffset()));
      }
    }
    return traps;
  }

  private List<Place> decode(Site site) {
    ElfFile file = files.of(site.module()).orElseThrow();
    Operations code = new Operations(file);
    Operation operation = code.at(site.offset()).orElse(null);
    if (operation == null) {
      return List.of();
    }
    long next = operation.instruction().getNextIP();
    if (operation.kind() != Operation.Kind.CALL) {
      // A thread that was held after the sanitizer's check would pass unnoticed.
      Optional<Operation> check =
          Sanitizers.hasAny(file) ? code.checkBefore(operation) : Optional.empty();
      if (check.isPresent()) {
        return List.of(new Place(check.get(), 0, next));
      }
      return List.of(
          new Place(operation, 0, operation.instruction().isStringInstruction() ? next : 0));
    }
    if (operation.isAccessHook()) {
      return List.of(new Place(operation, 0, code.endOfAccessAfter(operation)));
    }
    // The probe knows a library call by its return address, which a tail call inherits.
    List<Operation> tailCalls = code.tailCallsBehind(operation);
    return tailCalls.isEmpty()
        ? List.of(new Place(operation, 0, operation.isTailCall() ? 0 : next))
        : tailCalls.stream().map(jump -> new Place(jump, next, next)).toList();
  }
}
