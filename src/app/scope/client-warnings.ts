import { rankProjectSetting } from "../../core/clients.js";
import { groupBy } from "../../core/group-by.js";
import { configCommand } from "../config-file.js";
import type { History } from "./history.js";

/** A misspelt name would leave hours off an invoice, and one that two projects share would add another's. */
export function listClientWarnings({ chats, clients, config }: History): string[] {
  const projects = [...groupBy(chats, ({ project }) => project)].map(([project, own]) => ({
    project,
    client: clients.get(project),
    repositories: [...new Set(own.flatMap(({ repository }) => repository ?? []))],
  }));
  return [...config.clients].flatMap(([client, settings]) =>
    settings.flatMap((setting) => {
      const meant = projects.filter(({ project, repositories }) => rankProjectSetting(setting, project, repositories) > 0);
      const names = meant.flatMap((one) => (one.client === client ? one.project.name : []));
      const advice = `To change it: \`${configCommand(`clients.${client}`)} PROJECT…\`.`;
      if (meant.length === 0) return `The config gives "${setting}" to ${client}, and no project matches it. ${advice}`;
      const isName = !/[\\/]/.test(setting);
      return isName && names.length > 1
        ? `The config gives "${setting}" to ${client}, and it matches ${names.join(" and ")}. A path would name one. ${advice}`
        : [];
    }),
  );
}
