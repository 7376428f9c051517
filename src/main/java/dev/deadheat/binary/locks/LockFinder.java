package dev.deadheat.binary.locks;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.binary.kernel.KernelImage;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * Finds a file's locks from its machine code alone, after RAProducer (ISSTA 2021, section 3.2).
 *
 * <ol>
 *   <li>{@link FunctionTable} takes the functions from the unwind table and from {@link
 *       UndescribedCode}.
 *   <li>{@link Survey} visits them, callees first. {@link DataFlow} works out which memory each
 *       instruction uses and which reads each branch depends on. A call counts as its callee's
 *       {@link Summary}, so helpers, slow paths and wrappers need no rules of their own.
 *   <li>{@link LocalStage} picks the atomics that take a lock, and {@link Summarizer} the functions
 *       that keep one.
 *   <li>{@link GlobalStage} finds their unlock functions.
 * </ol>
 *
 * <p>A kernel has {@link KernelLocks} in place of the last three.
 *
 * <p>Each function is analysed at most once and every search is bounded, so time grows with the
 * size of the code.
 */
public final class LockFinder {
  private LockFinder() {}

  public static Locks find(ElfFile file) {
    Code code = new Code(file);
    FunctionTable table = new FunctionTable(code, UndescribedCode.withUnwindEntries(file, code));
    if (KernelImage.isKernel(file)) {
      return new KernelLocks(table).find();
    }
    Survey survey = new Survey(table);
    survey.visitAll();
    // A module takes the kernel's locks unseen, and its functions then pass for locks of their own.
    List<LockPair> pairs =
        KernelFiles.isKernelCode(file)
            ? new KernelLocks(table).find().pairs()
            : new GlobalStage(table, survey).pair();
    Map<Long, LockProtocol> acquiring = new HashMap<>(survey.acquiring());
    // A try-lock never waits; only the unlock that follows shows what it was.
    for (LockPair pair : pairs) {
      for (long attempt : survey.usage().attemptsBefore(pair.unlock())) {
        acquiring.putIfAbsent(attempt, LockProtocol.onItsWord(LockKind.TEST_AND_SET));
      }
    }
    Map<Long, LockProtocol> protocols = new HashMap<>();
    acquiring.forEach((atomic, protocol) -> protocols.put(code.siteOf(atomic), protocol));
    return new Locks(
        pairs,
        Collections.unmodifiableSortedSet(new TreeSet<>(acquiring.keySet())),
        Map.copyOf(protocols),
        Collections.unmodifiableSortedSet(survey.retrying()),
        table.byEntry().size());
  }
}
