package dev.deadheat.cli;

import picocli.CommandLine.Command;

@Command(name = "reproduce", description = "Stops at the first failure, and explains it.")
final class ReproduceCommand extends SearchCommand {
  ReproduceCommand() {
    super(true);
  }
}
