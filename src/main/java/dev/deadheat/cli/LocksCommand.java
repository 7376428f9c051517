package dev.deadheat.cli;

import dev.deadheat.binary.locks.LockNamer;
import dev.deadheat.model.finding.LockListing;
import dev.deadheat.report.LocksReport;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "locks",
    description = "Lists the lock functions in a binary. It needs no symbols and runs nothing.",
    exitCodeList = {
      "0:the file was examined",
      "2:wrong usage or input",
      "1:Deadheat itself failed"
    })
final class LocksCommand implements Runnable {
  @Parameters(paramLabel = "FILE", description = "An x86-64 program, library, kernel or module.")
  Path file = Path.of("");

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Override
  public void run() {
    LockListing listing = LockNamer.list(file);
    System.out.print(json ? LocksReport.json(listing) : LocksReport.text(listing));
  }
}
