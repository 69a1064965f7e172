"""What recall knows of language: the words that say nothing, and the forms that mean the same."""


def _words(listed: str) -> list[str]:
    return listed.split()


STOP_WORDS = frozenset(
    _words(
        """a about above after again against all also am an and any anyone anything are aren as at
        be because been before being below between both but by can cannot could couldn d did didn do
        does doesn doing don down during each either else ever every few for from further had hadn
        has hasn have haven having he her here hers herself him himself his how i if in into is isn
        it its itself just let ll m may me might more most much must my myself neither no nor not
        now of off ok okay on once only onto or other our ours ourselves out over own please re s
        same shall she should shouldn so some someone something such t than thank thanks that the
        their theirs them themselves then there these they this those through to too under until up
        upon us ve very via was wasn we were weren what when where whether which while who whom
        whose why will with within would wouldn yes yet you your yours yourself
        """
    )
)
# A stemmer joins only regular forms. Those that are also other words, such as `left`, are not here.
_IRREGULAR = _words(
    """become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
    catch/caught child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven
    eat/ate/eaten fall/fell/fallen feel/felt find/found fly/flew/flown forget/forgot/forgotten
    freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown hang/hung
    hear/heard hide/hid/hidden hold/held index/indices keep/kept know/knew/known lead/led lose/lost
    make/made mean/meant meet/met override/overrode/overridden overwrite/overwrote/overwritten
    pay/paid rebuild/rebuilt rewrite/rewrote/rewritten run/ran say/said see/saw/seen sell/sold
    send/sent show/shown sleep/slept speak/spoke/spoken spend/spent steal/stole/stolen stick/stuck
    take/took/taken teach/taught tell/told think/thought throw/threw/thrown understand/understood
    write/wrote/written
    """
)
_ABBREVIATED = _words(
    """app/application/applications arg/argument/arguments
    auth/authentication/authenticate/authenticated cmd/command/commands
    config/configuration/configurations/configure/configured db/database/databases
    dep/dependency/dependencies dev/development dir/directory/directories/folder/folders
    doc/documentation/document/documents/documented env/environment/environments info/information
    init/initialize/initialization/initialized k8s/kubernetes lib/library/libraries
    msg/message/messages param/parameter/parameters perf/performance pkg/package/packages
    postgres/postgresql prod/production repo/repository/repositories
    sync/synchronize/synchronization temp/temporary var/variable/variables
    """
)
BASE_FORMS = {
    form: group.partition("/")[0]
    for group in (*_IRREGULAR, *_ABBREVIATED)
    for form in group.split("/")[1:]
}
# So usual, in speech or in any talk of code, that two texts often share one by chance.
EVERYDAY_WORDS = _words(
    """able action active actually add ago agree ahead allow almost already always another answer
    app around ask available away back bad base begin best better big bit break bring bug build call
    care case cause change check class clean clear close code come command comment commit common
    complete content continue convert correct create current data day default describe detail
    different display do done early easy edit empty end enough error even event everything exactly
    example exist expect explain fact fail far fast feature feel field file final find fine finish
    first fix follow found full function get give go good great group half handle happen hard help
    high hold hour idea implement important include info instead issue item js keep kind know large
    last late later learn least leave left less level like likely line list little live long look
    loop lose lot low main make many matter maybe md mean mention method minute miss month move name
    need never new next nice note nothing number object often old one open option order output page
    part pass past people person pick place plan play point possible post pretty probably problem
    process program project put py question quick quite rather read ready real really reason recent
    remove rename repo report request result return right rs run say second see seem self send set
    several share short show side similar simple since skip small sound source src start state stay
    step still stop stuff suggest support sure system take talk task team tell test text thing think
    three time today together top try ts tsx turn two txt type understand update use user usual
    value variable version view wait want way week well whole without word work world write wrong
    year
    """
)
EVERYDAY_WORDS += _words(
    """branch dir module script
    一个 一下 不要 不是 不能 为什 什么 他们 你们 使用 可以 如何 已经 应该 怎么 我们 所有 时候
    没有 现在 知道 这个 这里 那个 问题 需要
    """
)
# What error messages are made of. Sharing these says nothing of what went wrong.
ERROR_WORDS = _words(
    """assert assertion assertionerror attribute attributeerror bash cannot denied err errno
    exception exit failure fatal filenotfounderror import importerror index indexerror invalid key
    keyerror missing modulenotfounderror nameerror none nonetype null permission property runtime
    runtimeerror sh syntax syntaxerror traceback typeerror undefined unexpected unknown valueerror
    warning zsh defined
    actual build check code command compilation deep elifecycle emitted equal error example expect
    fail failing false file filtered finished found generated got ignored make measured npm pass
    problem process received result run running skip skipped status strict suite task test true
    value want
    """
)
# By which people say when something happened.
TIME_WORDS = _words(
    """ago month night recently today tomorrow tonight week weekend year yesterday
    monday tuesday wednesday thursday friday saturday sunday
    """
)
