# Model-written and model-labelled. Three invented projects: what an agent might remember of each, and what a user might then type.
projects:
  - name: shop
    memories:
      cents: "Prices are stored as integer cents; never use floats for money."
      migrations: "Create migrations with `alembic revision --autogenerate -m ...` and read the result: autogenerate turns a column rename into drop plus add, which loses data."
      webhook: "Stripe delivers webhooks more than once. Handlers in shop/payments/webhooks.py must record the event id in processed_events first and return 200 on duplicates."
      testdb: "Integration tests need Postgres: run `docker compose up -d db`, then `pytest -m integration`. Plain pytest skips them silently."
      detached: "Fixed `DetachedInstanceError: Instance <Order> is not bound to a Session` in Celery tasks by passing ids rather than ORM objects and reloading inside the task."
      utc: "All timestamps are timezone-aware UTC. Use shop.clock.now(), not datetime.now(); convert to local time only in templates."
      stock: "Lock the inventory row with SELECT FOR UPDATE before decrementing stock. We oversold during the spring sale when two checkouts raced."
      softdelete: "Products are never deleted, only given an archived_at date, because old order lines still reference them."
      uv: "Dependencies are managed with uv. Use `uv add`, commit uv.lock, and do not pip install."
      vat: "VAT is rounded half-up per line item, not on the order total. Accounting requires this so that invoices match their ledger."
      emails: "Transactional emails are MJML in templates/email/. Run `make emails` after editing; the HTML files beside them are generated and get overwritten."
      reindex: "After changing searchable product fields, rebuild the Meilisearch index with `python -m shop.search reindex`. Takes about ten minutes."
      nplusone: "The category page was slow from N+1 queries on variants and images. Use selectinload for both whenever listing products."
      coupons: "Coupons do not stack. When several apply, the customer gets the single largest discount."
      pii: "Never log customer email, phone or postal address. Log customer_id instead; logs go to an outside vendor."
      deploy: "Deploy to staging by merging to main. Production needs a vX.Y.Z tag and a manual approval. No Friday releases."
      csrf: "htmx POSTs failed with `403 CSRF token missing` on pages that did not extend base.html, which sets hx-headers on the body."
      guestcart: "Guest carts live in Redis for 14 days and are merged into the account cart at login; for duplicate items the higher quantity wins."
      i18n: "Wrap storefront strings in _() and run `make messages` to refresh the German and French .po catalogs."
      images: "Uploaded product photos are converted to WebP at three widths by the make_thumbnails task. Originals stay in the private bucket."
      pagination: "Public API list endpoints use cursor pagination, at most 100 per page. Offset was rejected because rows shifted between requests."
      factories: "Build test data with the factory_boy factories in tests/factories.py; no JSON fixtures."
      refunds: "Refunds above 500 EUR need approval from a second staff member. Always go through RefundService.request(), never straight to the payment provider."
      orderstate: "Change order status only with Order.transition(). Assigning order.status directly skips the audit trail and the customer notification."
      carrier: "The DHL sandbox takes weights in grams but the live API takes kilograms. shipping/dhl.py converts; do not simplify that branch away."
      csvbom: "CSV exports must use utf-8-sig and semicolons, or Excel garbles umlauts and puts everything in one column."
      pool: "`QueuePool limit of size 5 overflow 10 reached` came from streaming responses holding a session open. Close the session before streaming rather than enlarging the pool."
      passwords: "Passwords are hashed with argon2. Keep the bcrypt verifier: imported legacy accounts are rehashed at their next login."
      invoiceno: "Invoice numbers must be gapless by law, so they come from a locked counter table rather than a Postgres sequence."
      tailwind: "Tailwind purges class names assembled by string concatenation in Jinja. Write full class names or add them to the safelist."
    relevant:
      - {prompt: "What type should the gift wrap price be?", gold: [cents]}
      - {prompt: "how do I run the integration tests?", gold: [testdb]}
      - {prompt: "Can someone use two promo codes at once?", gold: [coupons]}
      - {prompt: "How does this get to production?", gold: [deploy]}
      - {prompt: "why is the VAT a cent off on some invoices?", gold: [vat, cents]}
      - {prompt: "Do we still need bcrypt?", gold: [passwords]}
      - {prompt: "What happens to my basket when I sign in?", gold: [guestcart]}
      - {prompt: "where do the thumbnails come from", gold: [images]}
      - {prompt: "Why not just use a sequence for invoice numbers?", gold: [invoiceno]}
      - {prompt: "Is it safe if Stripe sends the same event twice?", gold: [webhook]}
      - {prompt: "Are the DHL weight units right?", gold: [carrier]}
      - {prompt: "How do I get new text translated?", gold: [i18n]}
      - {prompt: "Rename the column customers.zip to postal_code and write the migration.", gold: [migrations]}
      - {prompt: "Add httpx as a dependency.", gold: [uv]}
      - {prompt: "Give the admin a button to delete a discontinued product.", gold: [softdelete]}
      - {prompt: "Put the returns link in the footer of the confirmation email.", gold: [emails]}
      - {prompt: "Make the brand field searchable.", gold: [reindex]}
      - {prompt: "Add a public API endpoint that lists reviews.", gold: [pagination]}
      - {prompt: "Write a test that sets up a customer with three past orders.", gold: [factories]}
      - {prompt: "Mark the order as shipped once the warehouse scans the parcel.", gold: [orderstate]}
      - {prompt: "Log who the buyer was whenever address validation fails.", gold: [pii]}
      - {prompt: "Let finance download monthly sales as a spreadsheet.", gold: [csvbom]}
      - {prompt: "Set last_seen_at to the current time on each visit.", gold: [utc]}
      - {prompt: "Stop two people from buying the last unit at the same moment.", gold: [stock]}
      - prompt: |
          Worker keeps dying on this:
          Traceback (most recent call last):
            File "shop/tasks/loyalty.py", line 31, in award_points
              for line in order.lines:
          sqlalchemy.orm.exc.DetachedInstanceError: Parent instance <Order> is not bound to a Session; lazy load operation of attribute 'lines' cannot proceed
        gold: [detached]
      - {prompt: "Got paged overnight, the site was returning 500s for about ten minutes. Sentry is full of: sqlalchemy.exc.TimeoutError: QueuePool limit of size 5 overflow 10 reached, connection timed out, timeout 30.00. Should we just bump the number?", gold: [pool]}
      - {prompt: "I made a standalone landing page for the autumn campaign and it looks fine. But the newsletter form does nothing when I click submit. The network tab shows the htmx request coming back 403. Can you look, and fix the heading typo while you're there?", gold: [csrf]}
      - {prompt: "Marketing is complaining again. The new brand page takes six seconds to load with only 48 products on it. I see hundreds of nearly identical queries in the debug toolbar. No need for a big rewrite, just make it fast.", gold: [nplusone]}
      - {prompt: "Support wants to handle returns without asking us. I'm thinking a small form in the back office where they pick the lines and hit refund. Partial amounts should work too. Keep the UI plain for now.", gold: [refunds, cents]}
      - {prompt: "Odd one. The badges use bg-{{ color }}-500 in the template and they are coloured on my laptop, but grey after the CSS is built for release. I already cleared my browser cache. Any idea?", gold: [tailwind]}
      - {prompt: "Okay, the header looks good now. Next up is a message from our bookkeeper: she opened the export in Excel and the street names are full of weird characters. She needs it by tomorrow, so do that before the other things.", gold: [csvbom]}
      - {prompt: "We need to start handling disputes. Add a handler for the charge.dispute.created webhook and move the order to an on_hold status. I'm in meetings for the next hour, so make reasonable choices and leave notes.", gold: [webhook, orderstate]}
      - {prompt: "I changed the wording in templates/email/welcome.html yesterday and today it's back to the old text. Nobody reverted anything as far as I can tell. Am I going mad?", gold: [emails]}
      - {prompt: "Planning for Black Friday here. We want an automatic 15% off everything, and some people will also have a welcome coupon. Work out what checkout would charge them, then implement the promotion.", gold: [coupons, cents]}
      - {prompt: "New laptop, fresh clone. pytest says 212 passed, 64 skipped, yet CI is red on the very same commit. I'd like to reproduce that locally before touching anything.", gold: [testdb]}
      - {prompt: "The flash sale ended two hours late last night and we lost a fair bit of margin. The check compares ends_at with datetime.now(). Please fix it and see if the same mistake is elsewhere.", gold: [utc]}
    unrelated:
      - "Rename the variable tmp to result"
      - "yes, go ahead"
      - "thanks, now commit it"
      - "What does functools.partial do?"
      - "Which file defines the 404 page?"
      - "Is there a robots.txt?"
      - "why did you change that line?"
      - "What's the capital of Portugal?"
      - "How long should I boil an egg?"
      - "Does the order of these decorators matter?"
      - "Can you show me the diff?"
      - "Add type hints to shop/utils/slugs.py."
      - "Fix the broken links in the README."
      - "Split this function into two smaller ones."
      - "Run the linter and remove the unused imports."
      - "Make the logo link back to the home page."
      - "Replace os.path with pathlib in the sitemap script."
      - "Add .idea and .DS_Store to the gitignore file."
      - "Rename test_slug_2 so the name says what it checks."
      - "Close the mobile menu when the user presses Escape."
      - "Write a docstring for the breadcrumb helper."
      - "Undo the last change, it was better before."
      - "I've read your plan and it mostly makes sense. Skip step three, we can return to it next week. Do the rest and tell me if anything surprises you."
      - "Traceback (most recent call last):\n  File \"shop/blog/feed.py\", line 18, in build_feed\n    title = post.title.strip()\nAttributeError: 'NoneType' object has no attribute 'strip'"
      - "I rebased and now git says I'm in a detached HEAD state. There are two commits I really don't want to lose. How do I get them back on my branch?"
      - "The accessibility review came back. Keyboard focus gets lost when the size guide dialog closes, and the carousel keeps moving while a user is reading it. Both are in static/js/ui.js. Can you take those two?"
      - "I'm giving a short talk on Python generators to the interns tomorrow. Could you draft an outline with a couple of simple examples? Ten minutes at most."
      - "My editor shows an error on every import in this file even though the code runs fine. It started after VS Code updated itself. Where do I select the interpreter again?"
      - "The blog's reading time estimate seems too high. I think it counts HTML tags as words. Have a look at that function and keep the change small."
      - "Sorry, was away at lunch. Where did we get to? Give me a quick list of what's done and what's left."
  - name: infra
    memories:
      generate: "After editing api/v1/*_types.go run `make generate manifests`. CI fails if zz_generated.deepcopy.go or the CRDs are stale."
      conflict: "Fixed `the object has been modified; please apply your changes to the latest version` by using Status().Patch with MergeFrom instead of Update in the reconciler."
      wrap: "Wrap errors with fmt.Errorf and %w; compare with errors.Is. github.com/pkg/errors is banned."
      slog: "Logging uses log/slog with snake_case keys. No logrus, no fmt.Println."
      envtest: "Controller tests need envtest binaries. Use `make test`, which sets KUBEBUILDER_ASSETS; bare go test fails looking for etcd."
      gitops: "Never kubectl apply or edit in production. Argo CD self-heals within three minutes; change deploy/overlays/prod through a pull request."
      oom: "The manager was OOMKilled because its informer cached every Secret in the cluster. Keep the label selector on the cache."
      cardinality: "Do not put tenant ids or pod names in Prometheus labels. The cardinality took monitoring down once."
      finalizer: "A Tenant stuck in Terminating usually means bucket cleanup failed. Removing the finalizer by hand orphans the bucket; fix the cleanup instead."
      distroless: "The image is distroless and has no shell. Use `kubectl debug --target=manager` with busybox to look inside."
      cgo: "Build with CGO_ENABLED=0. Otherwise the container exits with `exec /manager: no such file or directory`."
      proto: "Protobuf field numbers are never reused. Mark removed fields reserved, then run `buf breaking` and `buf generate`."
      drain: "502s during rollouts were fixed with a 10 second preStop sleep, giving the load balancer time to deregister the pod."
      rbac: "RBAC comes from +kubebuilder:rbac markers on the controllers. Do not hand-edit config/rbac/role.yaml; wildcard verbs are not allowed."
      certs: "cert-manager renews the admission webhook certificate. `x509: certificate signed by unknown authority` means cainjector has not updated caBundle; check that it is running."
      cpulimit: "We set CPU requests but no CPU limits, on purpose: throttling tripled p99 latency."
      kind: "`make dev-up` starts a local kind cluster with a registry; `tilt up` then live-reloads the operator."
      leader: "Background loops must be added with mgr.Add so that only the elected leader runs them. A bare goroutine runs on all three replicas."
      timeout: "Outbound HTTP calls use internal/httpx.Client, which has a timeout and jittered retries. http.DefaultClient once hung every worker."
      netpol: "Namespaces are default-deny for egress. Every new destination needs a NetworkPolicy rule, or connections just time out."
      secrets: "Credentials come from Vault through External Secrets. Never put them in Helm values or ConfigMaps."
      tflock: "Terraform applies run only in the pipeline. For a stuck state lock, confirm no job is active before `terraform force-unlock`."
      k8sdeps: "Upgrade k8s.io/api, apimachinery, client-go and controller-runtime together; mismatched minor versions do not compile."
      requeue: "Never sleep in Reconcile. Return RequeueAfter when waiting for an external resource."
      release: "To release, bump version and appVersion in Chart.yaml, then push a signed tag; goreleaser publishes the images and chart."
      arm: "Half the nodes are arm64, so images must be multi-arch. An amd64-only image crashes with `exec format error`."
      backup: "Postgres is backed up nightly with WAL archiving, kept 30 days. Point-in-time restore steps are in runbooks/restore.md; always restore into a new instance."
      alerts: "Every alert rule needs a runbook_url annotation and a promtool test. Only severity=critical pages on-call."
      compat: "The v1 CRD is frozen for compatibility: new fields must be optional, and existing ones cannot be renamed."
      eventually: "Flaky controller tests came from reading the cache straight after a write. Assert with Eventually, never time.Sleep."
    relevant:
      - {prompt: "How do I get a shell in the manager pod?", gold: [distroless]}
      - {prompt: "why are there no CPU limits?", gold: [cpulimit]}
      - {prompt: "How can I try the operator on my laptop?", gold: [kind]}
      - {prompt: "What are the steps to cut a release?", gold: [release]}
      - {prompt: "Can we get the database back to how it was yesterday at noon?", gold: [backup]}
      - {prompt: "which logging library do we use", gold: [slog]}
      - {prompt: "Can I just remove the finalizer?", gold: [finalizer]}
      - {prompt: "Where should the SMTP password go?", gold: [secrets]}
      - {prompt: "Is the preStop hook needed?", gold: [drain]}
      - {prompt: "Terraform says the state is locked, what now?", gold: [tflock]}
      - {prompt: "errors.Wrap or fmt.Errorf here?", gold: [wrap]}
      - {prompt: "Why does go test want etcd?", gold: [envtest]}
      - {prompt: "Add a retentionDays field to the Tenant CRD spec.", gold: [generate, compat]}
      - {prompt: "Expose a counter of failed syncs per tenant in Prometheus.", gold: [cardinality]}
      - {prompt: "Drop legacy_region from the protobuf message.", gold: [proto]}
      - {prompt: "Give the controller permission to list Ingresses.", gold: [rbac]}
      - {prompt: "Bump client-go to the latest version.", gold: [k8sdeps]}
      - {prompt: "Make Reconcile wait until the DNS record is ready.", gold: [requeue]}
      - {prompt: "Wake someone up if the queue stays above 500 for ten minutes.", gold: [alerts]}
      - {prompt: "Scale the gateway to five replicas in production.", gold: [gitops]}
      - {prompt: "Start a goroutine that prunes expired snapshots every hour.", gold: [leader]}
      - {prompt: "Send usage totals to billing.example.com with an HTTP POST.", gold: [timeout, netpol]}
      - {prompt: "Speed up the image build by only targeting amd64.", gold: [arm]}
      - {prompt: "Rename spec.size to spec.capacity in the v1 API.", gold: [compat, generate]}
      - {prompt: "Seeing a lot of this since the morning:\nERROR Reconciler error controller=quota error=\"Operation cannot be fulfilled on quotas.example.com \\\"team-a\\\": the object has been modified; please apply your changes to the latest version and try again\"", gold: [conflict]}
      - {prompt: "kubectl describe on the big cluster shows:\n  Last State: Terminated\n  Reason: OOMKilled\n  Exit Code: 137\n  Restart Count: 14\nIt started after we tidied the manager options in main.go. The small clusters are fine.", gold: [oom]}
      - {prompt: "I rewrote the Dockerfile to be a bit shorter and it builds fine. The pod goes straight into CrashLoopBackOff though, and the only output is exec /manager: no such file or directory. The binary is definitely there, I checked the layers.", gold: [cgo]}
      - {prompt: "Nobody can create anything on staging.\nError from server (InternalError): failed calling webhook \"vtenant.example.com\": tls: failed to verify certificate: x509: certificate signed by unknown authority", gold: [certs]}
      - {prompt: "This is driving me nuts. I change an env var on the live deployment, it works, I go get coffee, and it's back to the old value. That's three times now. Who or what is undoing it?", gold: [gitops]}
      - {prompt: "CI failed again on my docs-only PR. It's the quota controller test, which creates an object and then says not found, maybe one run in five. I'm tired of hitting retry. Can you fix it properly?", gold: [eventually]}
      - {prompt: "The new exporter can't reach the metrics store in the other namespace. The name resolves, but then I get dial tcp: i/o timeout. It works from my machine through a port-forward. Is the service misconfigured?", gold: [netpol]}
      - {prompt: "A customer says they get a burst of bad gateway responses whenever we ship the new ingest service. It lasts a few seconds and then clears. They're renewing next month so I'd like an answer today.", gold: [drain]}
      - {prompt: "I pushed the sidecar from my workstation to try it out. Three pods came up and three didn't, same tag on all. The failing ones only print: exec /sidecar: exec format error.", gold: [arm]}
      - {prompt: "We offboarded the demo account on Monday. Its tenant still shows Terminating and kubectl delete just hangs. Not urgent, but I'd like it gone before the audit. Find out what's holding it.", gold: [finalizer]}
      - {prompt: "Review came back mostly positive, just a few nits. The verify job is red though, with a diff in zz_generated.deepcopy.go. Sort that out first and then we'll go through the comments.", gold: [generate]}
      - {prompt: "The importer was written in a hurry and it shows. It prints straight to stdout all over the place and returns bare errors with no context. Bring it in line with the rest of the codebase, without changing behaviour.", gold: [slog, wrap]}
    unrelated:
      - "ok continue"
      - "Looks good to me."
      - "What's the difference between a slice and an array?"
      - "Who calls parseDuration?"
      - "How many lines is this file?"
      - "What kind of license does the repo have?"
      - "Can you explain that more simply?"
      - "Is this regex anchored?"
      - "Any good science fiction books for a long flight?"
      - "How far away is the moon?"
      - "does defer run in reverse order?"
      - "Sort the CLI's table output by name."
      - "Run gofmt on the files you touched."
      - "Add test cases for empty input to the string truncation helper."
      - "Fix the spelling mistakes in CONTRIBUTING.md."
      - "Replace interface{} with any in internal/set."
      - "Add zsh completion to the command line tool."
      - "Squash the last three commits into one."
      - "Turn this if-else chain into a switch."
      - "Move the byte formatting functions into their own file."
      - "Write a bug report template for GitHub."
      - "Use a strings.Builder in this loop."
      - "panic: runtime error: index out of range [1] with length 1\n\ngoroutine 1 [running]:\nmain.splitPair(...)\n\tcmd/ctl/args.go:42\nexit status 2"
      - "The build broke after your edit:\ninternal/table/render.go:27:2: declared and not used: width\ninternal/table/render.go:55:1: missing return"
      - "Hmm, that's more abstraction than I wanted. We only have one implementation, so the interface isn't buying us anything. Go back to the first version and keep it simple."
      - "A user pointed out that the help text wraps badly in narrow terminals. The colours also show up as escape codes when piped to less. Could you fix both? No rush."
      - "I need to write my self-review this week and I hate doing it. Can you give me a structure to follow? It should sound confident without bragging."
      - "I keep getting confused by generics. Why does the constraint here have a tilde in front of int? Walk me through it with a small example, and don't change any code."
      - "The docs site has grown messy. The sidebar should be alphabetical and the glossary appears twice. Tidy that up and show me the result."
      - "That's enough for today, I think. Leave the branch as it is. We'll pick up the remaining comments tomorrow morning."
  - name: mobile
    memories:
      pods: "After adding a native module run `cd ios && bundle exec pod install` and rebuild. A Metro reload is not enough."
      metro: "`Unable to resolve module` after switching branches is a stale Metro cache: `yarn start --reset-cache`."
      yarn: "Use Yarn, never npm; package-lock.json breaks CI."
      tokens: "Auth tokens go in the Keychain through src/auth/secureStore.ts. AsyncStorage is unencrypted and must not hold them."
      state: "Server data lives in TanStack Query; Zustand is only for UI state. We decided against Redux."
      flashlist: "Use FlashList for long lists. FlatList dropped frames badly in the activity feed on cheap Android phones."
      theme: "No hard-coded colors. Take them from useTheme() so dark mode works."
      routes: "Register new screens in RootStackParamList in src/navigation/types.ts. Route params carry ids only, never whole objects."
      keyboard: "KeyboardAvoidingView needs behavior=padding on iOS and no behavior on Android. Our FormScreen wrapper handles both."
      ota: "Over-the-air updates (`eas update --channel production`) can only ship JavaScript. Native changes need a runtimeVersion bump and a store release."
      detox: "Run end-to-end tests with `yarn detox test -c ios.sim.release`. Looping animations make Detox hang; disable them under IS_E2E."
      push: "Ask for notification permission only after the first completed workout. Asking at launch halved opt-in."
      offline: "Workout edits made offline go into the SQLite outbox and replay in order on reconnect. On conflict the latest edit wins."
      codegen: "src/api/generated is produced from the OpenAPI spec by `yarn codegen`. Do not edit it by hand."
      units: "Distances are stored in metres and weights in kilograms. Convert to imperial only for display, with formatUnit()."
      textcrash: "Fixed `Text strings must be rendered within a <Text> component`: `count && <Badge/>` renders 0. Use a ternary."
      jdk: "Android builds need JDK 17. `Unsupported class file major version 65` from Gradle means JAVA_HOME points at 21."
      safearea: "Use useSafeAreaInsets rather than SafeAreaView or fixed padding, or content ends up under the notch."
      strings: "User-facing copy goes through t() with keys in locales/en.json. Other languages come from the translation service; leave those files alone."
      analytics: "Analytics events are named object_action and sent through track(), which checks consent. Never include heart rate or location."
      iap: "Subscriptions go through RevenueCat. Gate features on the pro entitlement, not on product ids. Apple rejected a paywall without Restore Purchases."
      deeplinks: "New deep link paths must be added in linking.ts, the Android intent filters and apple-app-site-association on app.example.com."
      worklet: "Calling a normal function from a Reanimated worklet or gesture callback crashes on the UI thread. Wrap it in runOnJS."
      sourcemaps: "Sentry stack traces are unreadable unless Hermes source maps are uploaded: `yarn sentry:upload` after each release."
      gps: "Android kills background GPS tracking after a few minutes unless the foreground service and its persistent notification are running."
      a11y: "Icon-only buttons need an accessibilityLabel and a touch target of at least 44 points."
      jestesm: "Jest `SyntaxError: Cannot use import statement outside a module` is fixed by adding the package to transformIgnorePatterns in jest.config.js."
      streak: "Streaks are counted by the user's local calendar day, not UTC. Travellers lost streaks before this was fixed."
      flags: "Unfinished features ship behind a Remote Config flag, default off, read with useFlag()."
      svg: "Icons are SVGs in assets/icons; run `yarn icons` to turn them into components. No icon fonts."
    relevant:
      - {prompt: "Should we bring in Redux for this?", gold: [state]}
      - {prompt: "where is the refresh token kept?", gold: [tokens]}
      - {prompt: "Can this fix go out without waiting for App Store review?", gold: [ota]}
      - {prompt: "How do I run the e2e tests?", gold: [detox]}
      - {prompt: "What if someone logs a workout with no signal?", gold: [offline]}
      - {prompt: "Which Java version do I need?", gold: [jdk]}
      - {prompt: "npm or yarn?", gold: [yarn]}
      - {prompt: "How do I check whether a user has paid?", gold: [iap]}
      - {prompt: "When does a streak reset?", gold: [streak]}
      - {prompt: "Why is the title hidden behind the notch?", gold: [safearea]}
      - {prompt: "Is distance in miles or km in the database?", gold: [units]}
      - {prompt: "why can't I read the stack traces in Sentry", gold: [sourcemaps]}
      - {prompt: "Install react-native-haptic-feedback and get it working on iOS.", gold: [pods, yarn]}
      - {prompt: "Make the card background light grey.", gold: [theme]}
      - {prompt: "Add a screen for exercise details and navigate to it from search.", gold: [routes]}
      - {prompt: "Show all 3,000 exercises in a scrolling list.", gold: [flashlist]}
      - {prompt: "Request notification permission during onboarding.", gold: [push]}
      - {prompt: "Send an analytics event when a run is shared.", gold: [analytics]}
      - {prompt: "Change the welcome copy to say Ready when you are.", gold: [strings]}
      - {prompt: "Make app.example.com/challenge/42 open the challenge in the app.", gold: [deeplinks]}
      - {prompt: "Add a button with just a new trash icon to the toolbar.", gold: [a11y, svg]}
      - {prompt: "Hide the half-done leaderboard so we can turn it on later.", gold: [flags]}
      - {prompt: "Update the API types to match the backend's new OpenAPI spec.", gold: [codegen]}
      - {prompt: "Stop the keyboard from covering the notes input.", gold: [keyboard]}
      - {prompt: "Just checked out main and got a red screen:\nerror: Unable to resolve module ./PaceChart from src/screens/Summary.tsx\nNone of these files exist: src/screens/PaceChart(.ios.ts|.native.ts|.ts)\nThe file is right there though.", gold: [metro]}
      - {prompt: "Only brand new accounts hit this, mine is fine.\nError: Text strings must be rendered within a <Text> component.\n    in RCTView\n    in InboxRow (at Inbox.tsx:48)", gold: [textcrash]}
      - {prompt: "FAILURE: Build failed with an exception.\n* What went wrong:\nCould not open settings generic class cache for settings file 'android/settings.gradle'.\n> BUG! exception in phase 'semantic analysis' Unsupported class file major version 65", gold: [jdk]}
      - {prompt: "FAIL src/components/Calendar.test.tsx\n  Test suite failed to run\n  node_modules/react-native-calendars/src/index.ts:1\n  SyntaxError: Cannot use import statement outside a module\nI didn't even touch the test.", gold: [jestesm]}
      - {prompt: "The swipe to dismiss feels really nice now, thanks. One problem: as soon as I call setOpen(false) in the gesture's onEnd, the whole app quits. No red box or anything. Also maybe make the spring a bit softer.", gold: [worklet]}
      - {prompt: "We got a few one-star reviews this week, all from Samsung owners. They start a run, put the phone in a pocket, and afterwards the map shows a straight line for most of the route. iPhones seem fine. Where would you start?", gold: [gps]}
      - {prompt: "Design sent the new paywall and it's much cleaner. It has only the yearly plan and one big button, with all the little links at the bottom gone. Can you build it today? I want to submit on Thursday.", gold: [iap]}
      - {prompt: "I was using the app in bed last night and the stats tab nearly blinded me. Everything else goes dark, but the chart stays white and its labels vanish. Please fix that and check the other charts too.", gold: [theme]}
      - {prompt: "Support forwarded a pretty angry message. Someone flew to Tokyo, trained every single day, and still lost a 200 day streak. Work out whether it's our bug, and draft a reply.", gold: [streak]}
      - {prompt: "Since we merged the pulsing record button, the nightly job times out. Detox just sits there saying the app is busy. Tapping through by hand works fine. I'd rather not revert it.", gold: [detox]}
      - {prompt: "I added avatarUrl to the User type in src/api/generated last week. After pulling today it's gone and there are type errors everywhere. Put it back so that it stays.", gold: [codegen]}
      - {prompt: "A blind tester tried the beta and had good feedback overall. In the player, though, VoiceOver just says button, button, button. She also kept missing the tiny skip control. Let's get those sorted.", gold: [a11y]}
    unrelated:
      - "sure, do that"
      - "No, the other one."
      - "thanks, that worked"
      - "What's the difference between type and interface?"
      - "Is this helper used anywhere?"
      - "What does the satisfies keyword do?"
      - "Who last changed this file?"
      - "What should I cook tonight?"
      - "How do tides work?"
      - "Can you list the open TODOs?"
      - "Why does Promise.all reject early?"
      - "Extract the duplicated clamp logic into a function."
      - "Sort the imports in this file."
      - "Write a commit message for these changes."
      - "Delete the commented-out code in Profile.tsx."
      - "Allow a plus sign in the email validation regex."
      - "Convert this promise chain to async/await."
      - "Add a table of contents to the README."
      - "Debounce the search handler by 300 ms."
      - "Rename isOk to isValid everywhere."
      - "Run prettier over the utils folder."
      - "Group these test cases under one describe block."
      - "src/utils/initials.ts:9:18 - error TS2532: Object is possibly 'undefined'.\n\n9   const first = parts[0].charAt(0);\n\nFound 1 error."
      - "The shuffle function seems biased, the first item hardly ever moves. I think sorting with Math.random is the culprit. Replace it with something correct and explain why."
      - "I'm interviewing a candidate this afternoon and have nothing prepared. Suggest three questions about closures and the event loop. Nothing too tricky, it's a junior role."
      - "Wait, stop. You're editing far more than I asked for. Put everything back except the first change, and check with me before continuing."
      - "Git says CONFLICT (content): Merge conflict in docs/team-meetings.md. Both sides only added paragraphs. Keep both and finish the merge."
      - "The plate calculator's recursion is hard to follow. It gives the right answers, so this is purely about readability. Could you make it a loop and give the variables better names?"
      - "My sister is visiting this weekend and it's supposed to rain the whole time. She likes museums and board games. Any ideas for what to do?"
      - "If a user's display name has trailing spaces, the initials come out wrong. Hyphenated surnames look odd too. It should be a small fix in one helper."
