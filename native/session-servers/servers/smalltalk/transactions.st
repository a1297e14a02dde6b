Object subclass: Transaction [
    | store committed builtIn |
    <comment: 'What has changed since the last commit.'>

    Transaction class >> storedIn: folder [ ^self new open: folder ]

    open: folder [
        Image noteBuiltInClasses.
        builtIn := Image dictionaries.
        store := Store in: folder.
        store load.
        store problem ifNotNil: [:text | stderr nextPutAll: text; nl; flush].
        self begin
    ]

    begin [ committed := Snapshot take ]
    store [ ^store ]
    changedNames [ ^committed changedNames ]
    abort [ committed restore ]
    isBuiltIn: dictionary [ ^builtIn identityIncludes: dictionary ]
]

Tools subclass: Transactions [
    commit [
        <tool: 'commit'
            needs: #()
            does: 'Keep every change to classes and namespaces, for later sessions too.'>
        | names skipped |
        names := transaction changedNames.
        skipped := transaction store save.
        transaction begin.
        ^self summary: (names isEmpty
            ifTrue: ['Committed. No code had changed.']
            ifFalse: [self say: 'Committed' of: names]),
            (skipped isEmpty ifTrue: [''] ifFalse: [
                ' These hold a block, a resource or a deleted class, and will be nil in a new session: %1.'
                    % {self join: skipped with: ', '}])
    ]

    abort [
        <tool: 'abort'
            needs: #()
            does: 'Take back every change to classes and namespaces since the last commit.'>
        | names |
        names := transaction changedNames.
        transaction abort.
        ^self summary: (names isEmpty ifTrue: ['Nothing to take back.'] ifFalse: [
            self say: 'Took back' of: names])
    ]

    refresh [
        <tool: 'refresh' needs: #() does: 'Check that the image has what was last committed.'>
        transaction store check.
        ^self summary: 'The image has everything that was committed.'
    ]

    say: verb of: names [
        ^'%1 the changes to %2%3.' % {
            verb.
            self join: (names first: (names size min: 20)) with: ', '.
            names size > 20 ifTrue: [' and %1 more' % {names size - 20}] ifFalse: ['']}
    ]
]
