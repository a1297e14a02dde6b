Object subclass: Tools [
    | arguments job transaction |
    <comment: 'One call of a tool. A tool is a method of a subclass, with a tool:needs:does: pragma.'>

    Tools class >> resultOf: value text: text isError: isError [
        ^Json object: {
            'content' -> {Json object: {'type' -> 'text'. 'text' -> text}}.
            'structuredContent' -> value.
            'isError' -> isError}
    ]

    Tools class >> resultOfFailure: failure [
        ^self
            resultOf: (Json object: {
                'code' -> failure code. 'message' -> failure messageText. 'suggestedFixes' -> failure fixes})
            text: ({failure code, ': ', failure messageText}, (failure fixes collect: [:each | '- ', each])
                join: Character nl asString)
            isError: true
    ]

    arguments: aDictionary job: aJob transaction: aTransaction [
        arguments := aDictionary.
        job := aJob.
        transaction := aTransaction
    ]

    optional: name [ ^arguments at: name ifAbsent: [nil] ]

    string: name [
        (self optional: name) isString
            ifFalse: [Failure invalid: '%1 must be a string.' % {name} fix: 'Pass %1.' % {name}].
        ^self optional: name
    ]

    startClock: default [ job timeout: ((self optional: 'timeout') ifNil: [default]) ]

    targetDictionary [ ^Image dictionaryNamed: (self string: 'dictionaryName') ]

    targetClass [ ^Image classNamed: (self string: 'className') in: (self optional: 'dictionaryName') ]

    targetSide [
        ^(self optional: 'isMeta') == true ifTrue: [self targetClass class] ifFalse: [self targetClass]
    ]

    targetMethod [ ^Image method: self selectorArgument of: self targetSide ]

    selectorArgument [ ^(self string: 'selector') copyWithout: $# ]

    answer: fields lines: lines [
        ^Tools
            resultOf: (Json object: fields)
            text: (self join: lines with: Character nl asString)
            isError: false
    ]

    join: strings with: separator [
        | text |
        text := WriteStream on: String new.
        strings do: [:each | text nextPutAll: each] separatedBy: [text nextPutAll: separator].
        ^text contents
    ]

    summary: text [ ^self answer: {'summary' -> text} lines: {text} ]

    list: items as: field values: valueBlock lines: linesBlock [
        "One page of the items. valueBlock takes an item, and linesBlock the page."
        | cursor start end page next lines |
        cursor := ((self optional: 'cursor') ifNil: ['0']) displayString.
        (cursor matchRegex: '[0-9]+')
            ifFalse: [
                Failure invalid: 'cursor is not one that this tool gave.' fix: 'Pass nextCursor as it came.'].
        start := cursor asInteger min: items size.
        end := start + (((self optional: 'limit') ifNil: [200]) max: 1) min: items size.
        page := items asArray copyFrom: start + 1 to: end.
        lines := page isEmpty ifTrue: [{'No ', field, '.'}] ifFalse: [(linesBlock value: page) asArray].
        end < items size ifTrue: [
            next := end printString.
            lines := lines copyWith: '%1 of %2. For more, pass cursor: "%3".' % {
                page size. items size. next}].
        ^self
            answer: {
                field -> (page collect: valueBlock).
                'total' -> items size.
                'truncated' -> (next ifNotNil: [true]).
                'nextCursor' -> next}
            lines: lines
    ]

    group: items by: headingBlock showing: itemBlock [
        "A line `heading: item item` for each heading."
        | headings groups |
        headings := OrderedCollection new.
        groups := LookupTable new.
        items do: [:each |
            | heading |
            heading := headingBlock value: each.
            (groups at: heading ifAbsentPut: [headings add: heading. OrderedCollection new])
                add: (itemBlock value: each)].
        ^headings asArray collect: [:each | each, ': ', (self join: (groups at: each) with: ' ')]
    ]

    describeClass: class [
        ^Json object: {'name' -> class name. 'dictionaryName' -> (Image nameOf: class environment)}
    ]

    listClasses: classes [
        ^self
            list: (Image sorted: classes)
            as: 'classes'
            values: [:each | self describeClass: each]
            lines: [:page |
                self group: page by: [:each | Image nameOf: each environment] showing: [:each | each name]]
    ]
]
