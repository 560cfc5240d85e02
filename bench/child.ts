// One measurement, in a process of its own: child.ts SCENARIO SETUP_AS_JSON
const MODULES: Record<string, string> = {
  herd: "herd",
  drain: "queue",
  idle: "queue",
  loneTick: "queue",
  shell: "queue",
  commands: "commands",
  backlog: "backlog",
  catchUp: "backlog",
  snapshot: "backlog",
  oneAtATime: "backlog",
  sizing: "sizing",
  nextTick: "next-tick",
  handover: "flows",
  flowSize: "flows",
  cleanup: "cleanup",
  search: "search",
  backlogReads: "backlog-reads",
  report: "report",
  apply: "files",
  reload: "files",
  agents: "agents",
  waiting: "server",
  waitingOnCalendars: "calendars",
  calendarEdit: "calendars",
  reads: "server",
  soak: "server",
  teams: "teams",
  small: "small",
};

const [scenario = "", setup = "{}"] = process.argv.slice(2);
const figures = await (await import(`./scenarios/${MODULES[scenario]}.ts`))[scenario](JSON.parse(setup));
process.send?.(figures, () => process.exit(0));
