#!/usr/bin/env node
import { Command } from "commander";
import { VERSION } from "../model/version.ts";
import { serveCommand } from "./commands/serve.ts";
import { report } from "./failure.ts";

const program = new Command("tickwell").version(VERSION).exitOverride();
await serveCommand(program);
await program.parseAsync().catch((error) => process.exit(report(error)));
