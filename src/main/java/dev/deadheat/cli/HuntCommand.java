package dev.deadheat.cli;

import picocli.CommandLine.Command;

@Command(name = "hunt", description = "Finds every race and failure within the budget.")
final class HuntCommand extends SearchCommand {
  HuntCommand() {
    super(false);
  }
}
