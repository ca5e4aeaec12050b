<!DOCTYPE opsa-mef>
<opsa-mef xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="1" xpointer="xpointer(/opsa-mef/*)"/>
<define-CCF-group name="G" model="beta-factor"><members><basic-event name="a"/><basic-event name="b"/></members>
<distribution><float value="0.1"/></distribution><factor><float value="0.2"/></factor></define-CCF-group>
<define-CCF-group name="H" model="MGL"><members><basic-event name="c"/><basic-event name="d"/><basic-event name="e"/></members>
<distribution><float value="0.1"/></distribution>
<factors><factor level="2"><float value="0.2"/></factor><factor><float value="0.3"/></factor></factors></define-CCF-group></opsa-mef>
<opsa-mef><define-gate name="top"><and><event name="a"/><event name="b"/><event name="c"/></and></define-gate></opsa-mef>
