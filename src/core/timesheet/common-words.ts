/** Names that projects often have, and that titles and commit subjects use without meaning any project. */
const COMMON_WORDS = new Set(
  `admin agent agents analytics android api apis app apps archive assets auth automation backend backup base bench
  benchmark billing bin blog book bot browser bug build cache calendar chat checkout cli client clients cloud cms code
  common components config configs console content core crm dashboard data database default demo deploy design desktop
  dev develop doc docker docs documentation documents downloads editor email engine eval example examples experiments
  export extension feature files fix forms framework frontend game gateway git home homepage images import infra
  infrastructure ios jobs landing lib library libs login logs mail main master mcp media migration migrations misc
  mobile model models monitoring monorepo new news notes old ops orders package packages parser payments pipeline
  platform playground plugin plugins portal private project projects prototype proxy public python release repo report
  reports repos research review root sample sandbox schema scratch script scripts sdk search server service services
  settings setup shared shop site skills source src staging storage store sync tasks temp template templates test
  testing tests theme tmp todo tool tools ui update user users utils web webapp website wiki work worker
  workspace www`.split(/\s+/),
);

/** A name of one or two characters, or with no letter, turns up by chance as often as a common word does. */
export function isCommonWord(name: string): boolean {
  return COMMON_WORDS.has(name.toLowerCase()) || /^[a-z\d]{1,2}$|^\d+$/i.test(name);
}
