"Patchbay's Smalltalk session: an MCP server on stdio. Run it with `gst -q -f main.st`."

Eval [
    | folder space large server |
    folder := (File name: thisContext method methodSourceFile) parent.
    PackageLoader fileInPackage: 'SUnit'.
    space := Smalltalk addSubspace: #PatchbaySession.
    space whileCurrentDo: [
        #('libc' 'json' 'failure' 'output' 'job' 'tokens' 'image' 'classes' 'sources' 'workspace' 'reader'
          'snapshot' 'values' 'store' 'tools' 'evaluation' 'browsing' 'editing' 'transactions' 'sunit'
          'protocol') do: [:name | (folder / (name, '.st')) fileIn].
        large := 1000000000000.
        large * large // large = large ifFalse: [(folder / 'floats.st') fileIn]].
    server := space at: #Server.

    "Nothing in the image leads to the server's classes, so no tool or transaction meets them."
    space definedKeys do: [:name | (space at: #Classes) unlink: (space at: name)].
    Smalltalk removeSubspace: #PatchbaySession.
    server new serve
]
