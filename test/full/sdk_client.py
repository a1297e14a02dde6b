"""Calls find_references through whichever Python SDK is installed, and prints the answer."""

import asyncio
import os
import sys

import mcp
from mcp.client.stdio import stdio_client

SERVER = mcp.StdioServerParameters(command=sys.argv[1], args=["mcp"], env=dict(os.environ))


async def ask(client):
    await client.list_tools()
    result = await client.call_tool("find_references", {"symbolId": "Cart.total"})
    print(result.content[0].text)


async def main():
    if hasattr(mcp, "Client"):
        async with mcp.Client(stdio_client(SERVER)) as client:
            print(client.protocol_version)
            await ask(client)
    else:
        async with stdio_client(SERVER) as streams, mcp.ClientSession(*streams) as session:
            print((await session.initialize()).protocolVersion)
            await ask(session)


asyncio.run(main())
